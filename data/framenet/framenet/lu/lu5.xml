<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="5" name="sell.v" frame="Selling">
  <subCorpus name="example">
    <sentence ID="94">
      <text>He sold the boat to a stranger .</text>
      <annotationSet ID="95">
        <layer rank="1" name="Target"><label name="Target" start="3" end="6"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
