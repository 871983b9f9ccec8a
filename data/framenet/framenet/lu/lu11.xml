<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="11" name="stroll.v" frame="Walking">
  <subCorpus name="example">
    <sentence ID="106">
      <text>Two friends strolled down to the fair .</text>
      <annotationSet ID="107">
        <layer rank="1" name="Target"><label name="Target" start="12" end="19"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
