<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="1" name="walk.v" frame="Walking">
  <subCorpus name="example">
    <sentence ID="74">
      <text>We walked over the bridge .</text>
      <annotationSet ID="75">
        <layer rank="1" name="Target"><label name="Target" start="3" end="8"/></layer>
      </annotationSet>
    </sentence>
    <sentence ID="76">
      <text>They walk to school .</text>
      <annotationSet ID="77">
        <layer rank="1" name="Target"><label name="Target" start="5" end="8"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
