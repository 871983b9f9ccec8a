<?xml version="1.0" encoding="UTF-8"?>
<frameRelations xmlns="http://framenet.icsi.berkeley.edu">
  <frameRelationType name="Perspective_on">
    <frameRelation superFrameName="Trade" subFrameName="Buying"/>
    <frameRelation superFrameName="Trade" subFrameName="Selling"/>
  </frameRelationType>
  <frameRelationType name="Using">
    <frameRelation superFrameName="Food" subFrameName="Cooking"/>
    <frameRelation superFrameName="Trade" subFrameName="Premises"/>
  </frameRelationType>
  <frameRelationType name="See_also">
    <frameRelation superFrameName="Walking" subFrameName="Managing"/>
  </frameRelationType>
</frameRelations>
