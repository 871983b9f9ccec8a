<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="4" name="buy.v" frame="Buying">
  <subCorpus name="example">
    <sentence ID="90">
      <text>I bought a coat from her .</text>
      <annotationSet ID="91">
        <layer rank="1" name="Target"><label name="Target" start="2" end="7"/></layer>
      </annotationSet>
    </sentence>
    <sentence ID="92">
      <text>We buy milk from the farm .</text>
      <annotationSet ID="93">
        <layer rank="1" name="Target"><label name="Target" start="3" end="5"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
