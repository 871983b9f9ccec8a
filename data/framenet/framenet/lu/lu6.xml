<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="6" name="pick up.v" frame="Buying">
  <subCorpus name="example">
    <sentence ID="96">
      <text>I picked some milk up from the shop .</text>
      <annotationSet ID="97">
        <layer rank="1" name="Target"><label name="Target" start="2" end="7"/><label name="Target" start="19" end="20"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
