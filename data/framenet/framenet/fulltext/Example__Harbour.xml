<?xml version="1.0" encoding="UTF-8"?>
<fullTextAnnotation xmlns="http://framenet.icsi.berkeley.edu">
  <sentence ID="1">
    <text>The cook walked down to the market at dawn .</text>
    <annotationSet ID="2" luName="walk.v" frameName="Walking">
      <layer rank="1" name="Target"><label name="Target" start="9" end="14"/></layer>
    </annotationSet>
    <annotationSet ID="3" luName="market.n" frameName="Premises">
      <layer rank="1" name="Target"><label name="Target" start="28" end="33"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="4">
    <text>She bought bread and cheese from a boy .</text>
    <annotationSet ID="5" luName="buy.v" frameName="Buying">
      <layer rank="1" name="Target"><label name="Target" start="4" end="9"/></layer>
    </annotationSet>
    <annotationSet ID="6" luName="bread.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="11" end="15"/></layer>
    </annotationSet>
    <annotationSet ID="7" luName="cheese.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="21" end="26"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="8">
    <text>Her brother runs the shop by the quay .</text>
    <annotationSet ID="9" luName="run.v" frameName="Managing">
      <layer rank="1" name="Target"><label name="Target" start="12" end="15"/></layer>
    </annotationSet>
    <annotationSet ID="10" luName="shop.n" frameName="Premises">
      <layer rank="1" name="Target"><label name="Target" start="21" end="24"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="11">
    <text>He sells soup to the sailors .</text>
    <annotationSet ID="12" luName="sell.v" frameName="Selling">
      <layer rank="1" name="Target"><label name="Target" start="3" end="7"/></layer>
    </annotationSet>
    <annotationSet ID="13" luName="soup.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="9" end="12"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="14">
    <text>A sailor said that he was glad of it .</text>
    <annotationSet ID="15" luName="say.v" frameName="Telling">
      <layer rank="1" name="Target"><label name="Target" start="9" end="12"/></layer>
    </annotationSet>
    <annotationSet ID="16" luName="glad.a" frameName="Gladness">
      <layer rank="1" name="Target"><label name="Target" start="26" end="29"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="17">
    <text>The crew marched back to the ship .</text>
    <annotationSet ID="18" luName="march.v" frameName="Walking">
      <layer rank="1" name="Target"><label name="Target" start="9" end="15"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="19">
    <text>They had purchased rice for the voyage .</text>
    <annotationSet ID="20" luName="purchase.v" frameName="Buying">
      <layer rank="1" name="Target"><label name="Target" start="9" end="17"/></layer>
    </annotationSet>
    <annotationSet ID="21" luName="rice.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="19" end="22"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="22">
    <text>The mate fried the fish in butter .</text>
    <annotationSet ID="23" luName="fry.v" frameName="Cooking">
      <layer rank="1" name="Target"><label name="Target" start="9" end="13"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="24">
    <text>He mentioned that the wind had turned .</text>
    <annotationSet ID="25" luName="mention.v" frameName="Telling">
      <layer rank="1" name="Target"><label name="Target" start="3" end="11"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="26">
    <text>A widow manages the inn .</text>
    <annotationSet ID="27" luName="manage.v" frameName="Managing">
      <layer rank="1" name="Target"><label name="Target" start="8" end="14"/></layer>
    </annotationSet>
    <annotationSet ID="28" luName="inn.n" frameName="Premises">
      <layer rank="1" name="Target"><label name="Target" start="20" end="22"/></layer>
    </annotationSet>
  </sentence>
</fullTextAnnotation>
