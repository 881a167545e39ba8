<?xml version="1.0" encoding="UTF-8"?>
<!-- For -oocsn: accepts any request that belongs to no call. -->
<scenario name="Accept any request">
  <recv request=".*" regexp_match="true"/>

  <send><![CDATA[
    SIP/2.0 200 OK
    [last_Via:]
    [last_From:]
    [last_To:]
    [last_Call-ID:]
    [last_CSeq:]
    Contact: <sip:[local_ip]:[local_port];transport=[transport]>
    Content-Length: 0
  ]]></send>

  <!-- The call lingers to answer again, should that 200 be lost. -->
  <timewait milliseconds="4000"/>
</scenario>
