<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="7" name="bake.v" frame="Cooking">
  <subCorpus name="example">
    <sentence ID="98">
      <text>Bake the loaf in a hot oven .</text>
      <annotationSet ID="99">
        <layer rank="1" name="Target"><label name="Target" start="0" end="3"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
