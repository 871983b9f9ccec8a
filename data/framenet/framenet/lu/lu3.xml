<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="3" name="run.v" frame="Managing">
  <subCorpus name="example">
    <sentence ID="84">
      <text>Who runs the company ?</text>
      <annotationSet ID="85">
        <layer rank="1" name="Target"><label name="Target" start="4" end="7"/></layer>
      </annotationSet>
    </sentence>
    <sentence ID="86">
      <text>She ran the hotel for years .</text>
      <annotationSet ID="87">
        <layer rank="1" name="Target"><label name="Target" start="4" end="6"/></layer>
      </annotationSet>
    </sentence>
    <sentence ID="88">
      <text>They run the farm together .</text>
      <annotationSet ID="89">
        <layer rank="1" name="Target"><label name="Target" start="5" end="7"/></layer>
      </annotationSet>
    </sentence>
  </subCorpus>
</lexUnit>
