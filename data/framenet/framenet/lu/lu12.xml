<?xml version="1.0" encoding="UTF-8"?>
<lexUnit xmlns="http://framenet.icsi.berkeley.edu" ID="12" name="roast.v" frame="Cooking">
  <subCorpus name="example">
  </subCorpus>
</lexUnit>
