<?xml version="1.0"?>
<scenario name="Register with a digest">
  <send retrans="500"><![CDATA[
    REGISTER sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>
    Call-ID: [call_id]
    CSeq: [cseq] REGISTER
    Contact: <sip:ann@[local_ip]:[local_port]>
    Content-Length: 0
  ]]></send>
  <recv response="401" auth="true"/>
  <send retrans="500"><![CDATA[
    REGISTER sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>
    Call-ID: [call_id]
    CSeq: [cseq] REGISTER
    Contact: <sip:ann@[local_ip]:[local_port]>
    [field1]
    Content-Length: 0
  ]]></send>
  <recv response="200"/>
</scenario>
