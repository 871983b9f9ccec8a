<?xml version="1.0" encoding="UTF-8"?>
<fullTextAnnotation xmlns="http://framenet.icsi.berkeley.edu">
  <sentence ID="56">
    <text>Two friends strolled down to the fair .</text>
    <annotationSet ID="57" luName="stroll.v" frameName="Walking">
      <layer rank="1" name="Target"><label name="Target" start="12" end="19"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="58">
    <text>One acquired a cake from a girl .</text>
    <annotationSet ID="59" luName="acquire.v" frameName="Buying">
      <layer rank="1" name="Target"><label name="Target" start="4" end="11"/></layer>
    </annotationSet>
    <annotationSet ID="60" luName="cake.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="15" end="18"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="61">
    <text>Her father runs the stall .</text>
    <annotationSet ID="62" luName="run.v" frameName="Managing">
      <layer rank="1" name="Target"><label name="Target" start="11" end="14"/></layer>
    </annotationSet>
    <annotationSet ID="63" luName="stall.n" frameName="Premises">
      <layer rank="1" name="Target"><label name="Target" start="20" end="24"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="64">
    <text>He roasts chestnuts in a pan .</text>
    <annotationSet ID="65" luName="roast.v" frameName="Cooking">
      <layer rank="1" name="Target"><label name="Target" start="3" end="8"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="66">
    <text>He said that trade was good .</text>
    <annotationSet ID="67" luName="say.v" frameName="Telling">
      <layer rank="1" name="Target"><label name="Target" start="3" end="6"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="68">
    <text>A dog ran over the green .</text>
    <annotationSet ID="69" luName="run.v" frameName="Walking">
      <layer rank="1" name="Target"><label name="Target" start="6" end="8"/></layer>
    </annotationSet>
  </sentence>
  <sentence ID="70">
    <text>The girl peddled bread to the crowd , and looked merry .</text>
    <annotationSet ID="71" luName="peddle.v" frameName="Selling">
      <layer rank="1" name="Target"><label name="Target" start="9" end="15"/></layer>
    </annotationSet>
    <annotationSet ID="72" luName="bread.n" frameName="Food">
      <layer rank="1" name="Target"><label name="Target" start="17" end="21"/></layer>
    </annotationSet>
    <annotationSet ID="73" luName="merry.a" frameName="Gladness">
      <layer rank="1" name="Target"><label name="Target" start="49" end="53"/></layer>
    </annotationSet>
  </sentence>
</fullTextAnnotation>
