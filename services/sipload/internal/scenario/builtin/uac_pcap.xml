<?xml version="1.0" encoding="UTF-8"?>
<!-- Places a call, plays A-law audio and then the key 1, and hangs up. The two captures come with SIPp.
     Where they are missing, -sn uac_pcap plays a tone and a key of its own. -->
<scenario name="Caller with media">
  <send retrans="500"><![CDATA[
    INVITE sip:[service]@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: "Load test" <sip:sipload@[local_ip]:[local_port]>;tag=[pid]-caller-[call_number]
    To: <sip:[service]@[remote_ip]:[remote_port]>
    Call-ID: [call_id]
    CSeq: 1 INVITE
    Contact: <sip:sipload@[local_ip]:[local_port];transport=[transport]>
    User-Agent: sipload
    Content-Type: application/sdp
    Content-Length: [len]

    v=0
    o=sipload [pid] [call_number] IN IP[media_ip_type] [media_ip]
    s=load
    c=IN IP[media_ip_type] [media_ip]
    t=0 0
    m=audio [auto_media_port] RTP/AVP 8 101
    a=rtpmap:8 PCMA/8000
    a=rtpmap:101 telephone-event/8000
    a=fmtp:101 0-15
  ]]></send>

  <recv response="100" optional="true"/>
  <recv response="180" optional="true"/>
  <recv response="183" optional="true"/>
  <recv response="200" rtd="true"/>

  <send><![CDATA[
    ACK sip:[service]@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: "Load test" <sip:sipload@[local_ip]:[local_port]>;tag=[pid]-caller-[call_number]
    To: <sip:[service]@[remote_ip]:[remote_port]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 1 ACK
    User-Agent: sipload
    Content-Length: 0
  ]]></send>

  <nop><action><exec play_pcap_audio="pcap/g711a.pcap"/></action></nop>
  <pause milliseconds="8000"/>
  <nop><action><exec play_pcap_audio="pcap/dtmf_2833_1.pcap"/></action></nop>
  <pause milliseconds="1000"/>

  <send retrans="500"><![CDATA[
    BYE sip:[service]@[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    Max-Forwards: 70
    From: "Load test" <sip:sipload@[local_ip]:[local_port]>;tag=[pid]-caller-[call_number]
    To: <sip:[service]@[remote_ip]:[remote_port]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 2 BYE
    User-Agent: sipload
    Content-Length: 0
  ]]></send>

  <recv response="200"/>

  <ResponseTimeRepartition value="10, 20, 30, 40, 50, 100, 150, 200"/>
  <CallLengthRepartition value="10, 50, 100, 500, 1000, 5000, 10000"/>
</scenario>
