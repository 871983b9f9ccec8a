<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="8" name="say.v" frame="Telling">
  <subCorpus name="example">
    <sentence ID="100">
      <text>She said that it would rain .</text>
      <annotationSet ID="101">
        <layer rank="1" name="Target"><label name="Target" start="4" end="7"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
