<?xml version="1.0" encoding="UTF-8"?>
<!-- Registers as [field0] with the password [field1], and then answers one call. -->
<scenario name="Phone">
  <send retrans="500"><![CDATA[
    REGISTER sip:[remote_host] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: <sip:[field0]@[remote_host]>;tag=[pid]-[call_number]
    To: <sip:[field0]@[remote_host]>
    Call-ID: [call_id]
    CSeq: [cseq] REGISTER
    Contact: <sip:[field0]@[local_ip]:[local_port];transport=[transport]>
    Content-Length: 0
  ]]></send>
  <recv response="401" auth="true"/>

  <send retrans="500"><![CDATA[
    REGISTER sip:[remote_host] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: <sip:[field0]@[remote_host]>;tag=[pid]-[call_number]
    To: <sip:[field0]@[remote_host]>
    Call-ID: [call_id]
    CSeq: [cseq] REGISTER
    Contact: <sip:[field0]@[local_ip]:[local_port];transport=[transport]>
    [authentication username=[field0] password=[field1]]
    Content-Length: 0
  ]]></send>
  <recv response="200"/>

  <recv request="INVITE"/>
  <send retrans="500"><![CDATA[
    SIP/2.0 200 OK
    [last_Via:]
    [last_Record-Route:]
    [last_From:]
    [last_To:];tag=[pid]-phone-[call_number]
    [last_Call-ID:]
    [last_CSeq:]
    Contact: <sip:[field0]@[local_ip]:[local_port];transport=[transport]>
    Content-Type: application/sdp
    Content-Length: [len]

    v=0
    o=sipload [pid] [call_number] IN IP[media_ip_type] [media_ip]
    s=-
    c=IN IP[media_ip_type] [media_ip]
    t=0 0
    m=audio [media_port] RTP/AVP 0
  ]]></send>
  <recv request="ACK"/>

  <recv request="BYE" any_order="true"/>
  <send><![CDATA[
    SIP/2.0 200 OK
    [last_Via:]
    [last_From:]
    [last_To:]
    [last_Call-ID:]
    [last_CSeq:]
    Content-Length: 0
  ]]></send>
</scenario>
