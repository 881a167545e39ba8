<?xml version="1.0" encoding="UTF-8"?>
<!-- As [field0], with the password [field1], calls [field2] through a proxy for the time given by -d. -->
<scenario name="Caller through a proxy">
  <send retrans="500"><![CDATA[
    INVITE sip:[field2]@[remote_host] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: <sip:[field0]@[remote_host]>;tag=[pid]-[call_number]
    To: <sip:[field2]@[remote_host]>
    Call-ID: [call_id]
    CSeq: [cseq] INVITE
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
  <recv response="100" optional="true"/>
  <recv response="407" auth="true"/>
  <send><![CDATA[
    ACK sip:[field2]@[remote_host] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch-3]
    Max-Forwards: 70
    From: <sip:[field0]@[remote_host]>;tag=[pid]-[call_number]
    To: <sip:[field2]@[remote_host]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: [cseq] ACK
    Content-Length: 0
  ]]></send>

  <send retrans="500"><![CDATA[
    INVITE sip:[field2]@[remote_host] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: <sip:[field0]@[remote_host]>;tag=[pid]-[call_number]
    To: <sip:[field2]@[remote_host]>
    Call-ID: [call_id]
    CSeq: [cseq] INVITE
    Contact: <sip:[field0]@[local_ip]:[local_port];transport=[transport]>
    [authentication username=[field0] password=[field1]]
    Content-Type: application/sdp
    Content-Length: [len]

    v=0
    o=sipload [pid] [call_number] IN IP[media_ip_type] [media_ip]
    s=-
    c=IN IP[media_ip_type] [media_ip]
    t=0 0
    m=audio [media_port] RTP/AVP 0
  ]]></send>
  <recv response="100" optional="true" any_order="true"/>
  <recv response="180" optional="true" any_order="true"/>
  <recv response="200" rrs="true" rtd="true"/>
  <send><![CDATA[
    ACK [next_url] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: <sip:[field0]@[remote_host]>;tag=[pid]-[call_number]
    To: <sip:[field2]@[remote_host]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: [cseq] ACK
    [routes]
    Content-Length: 0
  ]]></send>

  <pause/>

  <send retrans="500"><![CDATA[
    BYE [next_url] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: <sip:[field0]@[remote_host]>;tag=[pid]-[call_number]
    To: <sip:[field2]@[remote_host]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: [cseq] BYE
    [routes]
    Content-Length: 0
  ]]></send>
  <recv response="200"/>
</scenario>
