<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="9" name="cook.v" frame="Cooking">
  <subCorpus name="example">
    <sentence ID="102">
      <text>He cooks the beans in a pot .</text>
      <annotationSet ID="103">
        <layer rank="1" name="Target"><label name="Target" start="3" end="7"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
