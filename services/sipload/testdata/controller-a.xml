<?xml version="1.0"?>
<scenario name="Fetch an offer">
  <send retrans="500"><![CDATA[
    INVITE sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>
    Call-ID: [call_id]
    CSeq: 1 INVITE
    Contact: <sip:ann@[local_ip]:[local_port]>
    Content-Length: 0
  ]]></send>
  <recv response="180" optional="true"/>
  <recv response="200">
    <action><ereg regexp="m=audio [0-9]+ RTP/AVP 0" assign_to="offer"/></action>
  </recv>
  <sendCmd><![CDATA[
    Call-ID: [call_id]
    Offer: [$offer]
  ]]></sendCmd>
  <recvCmd/>
  <send><![CDATA[
    ACK sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 1 ACK
    Contact: <sip:ann@[local_ip]:[local_port]>
    Content-Length: 0
  ]]></send>
  <send retrans="500"><![CDATA[
    BYE sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 2 BYE
    Contact: <sip:ann@[local_ip]:[local_port]>
    Content-Length: 0
  ]]></send>
  <recv response="200"/>
</scenario>
