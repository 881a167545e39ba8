<?xml version="1.0" encoding="UTF-8"?>
<!-- For -oocsn: awaits a method that nobody sends, so only -aa answers. -->
<scenario name="Accept no request">
  <recv request="DUMMY"/>
</scenario>
