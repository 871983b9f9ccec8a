<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="2" name="run.v" frame="Walking">
  <subCorpus name="example">
    <sentence ID="78">
      <text>The horse ran over the field .</text>
      <annotationSet ID="79">
        <layer rank="1" name="Target"><label name="Target" start="10" end="12"/></layer>
      </annotationSet>
    </sentence>
    <sentence ID="80">
      <text>I run down to the beach .</text>
      <annotationSet ID="81">
        <layer rank="1" name="Target"><label name="Target" start="2" end="4"/></layer>
      </annotationSet>
    </sentence>
    <sentence ID="82">
      <text>She ran to the door .</text>
      <annotationSet ID="83">
        <layer rank="1" name="Target"><label name="Target" start="4" end="6"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
