<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="10" name="store.n" frame="Premises">
  <subCorpus name="example">
    <sentence ID="104">
      <text>The store shuts at six .</text>
      <annotationSet ID="105">
        <layer rank="1" name="Target"><label name="Target" start="4" end="8"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
