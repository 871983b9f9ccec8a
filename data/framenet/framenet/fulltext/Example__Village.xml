<?xml version="1.0" encoding="UTF-8"?>
<fullTextAnnotation xmlns="http://framenet.icsi.berkeley.edu">
  <sentence ID="29">
    <text>The children ran down to the river .</text>
    <annotationSet ID="30" luName="run.v" frameName="Walking">
      <layer rank="1" name="Target"><label name="Target" start="13" end="15"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="31">
    <text>Their aunt baked a pie in the oven .</text>
    <annotationSet ID="32" luName="bake.v" frameName="Cooking">
      <layer rank="1" name="Target"><label name="Target" start="11" end="15"/></layer>
    </annotationSet>
    <annotationSet ID="33" luName="pie.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="19" end="21"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="34">
    <text>She told them that it was hot .</text>
    <annotationSet ID="35" luName="tell.v" frameName="Telling">
      <layer rank="1" name="Target"><label name="Target" start="4" end="7"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="36">
    <text>A farmer auctioned his goats to the neighbours .</text>
    <annotationSet ID="37" luName="auction.v" frameName="Selling">
      <layer rank="1" name="Target"><label name="Target" start="9" end="17"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="38">
    <text>The mayor runs the bakery as well .</text>
    <annotationSet ID="39" luName="run.v" frameName="Managing">
      <layer rank="1" name="Target"><label name="Target" start="10" end="13"/></layer>
    </annotationSet>
    <annotationSet ID="40" luName="bakery.n" frameName="Premises">
      <layer rank="1" name="Target"><label name="Target" start="19" end="24"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="41">
    <text>He hiked over the hill , cheerful as ever .</text>
    <annotationSet ID="42" luName="hike.v" frameName="Walking">
      <layer rank="1" name="Target"><label name="Target" start="3" end="7"/></layer>
    </annotationSet>
    <annotationSet ID="43" luName="cheerful.a" frameName="Gladness">
      <layer rank="1" name="Target"><label name="Target" start="25" end="32"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="44">
    <text>Nobody boils eggs in that pot .</text>
    <annotationSet ID="45" luName="boil.v" frameName="Cooking">
      <layer rank="1" name="Target"><label name="Target" start="7" end="11"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="46">
    <text>The priest announced that the fair was on .</text>
    <annotationSet ID="47" luName="announce.v" frameName="Telling">
      <layer rank="1" name="Target"><label name="Target" start="11" end="19"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="48">
    <text>Her niece directs the school .</text>
    <annotationSet ID="49" luName="direct.v" frameName="Managing">
      <layer rank="1" name="Target"><label name="Target" start="10" end="16"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="50">
    <text>We ordered stew from the tavern .</text>
    <annotationSet ID="51" luName="order.v" frameName="Buying">
      <layer rank="1" name="Target"><label name="Target" start="3" end="9"/></layer>
    </annotationSet>
    <annotationSet ID="52" luName="stew.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="11" end="14"/></layer>
    </annotationSet>
    <annotationSet ID="53" luName="tavern.n" frameName="Premises">
      <layer rank="1" name="Target"><label name="Target" start="25" end="30"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="54">
    <text>Everyone went home happy .</text>
    <annotationSet ID="55" luName="happy.a" frameName="Gladness">
      <layer rank="1" name="Target"><label name="Target" start="19" end="23"/></layer>
    </annotationSet>
  </sentence>
</fullTextAnnotation>
