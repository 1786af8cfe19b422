<?xml version="1.0" encoding="UTF-8"?>
<!-- The nodes use this unless FASTDDS_ or FASTRTPS_DEFAULT_PROFILES_FILE names another. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <!-- The default segment is smaller than one 640x480 image, so best-effort images get lost. -->
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_segment</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="icub_recognition" is_default_profile="true">
    <rtps>
      <!-- A node that missed another's first announcement waits for the next: 3 s by default. -->
      <builtin><discovery_config>
        <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
      </discovery_config></builtin>
      <userTransports><transport_id>large_segment</transport_id></userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
  <!-- A request can arrive before its caller is fully discovered. By default the answer waits
       0.1 s for that and is then dropped, and the caller hangs. -->
  <data_writer profile_name="service">
    <qos><reliability><max_blocking_time><sec>4</sec></max_blocking_time></reliability></qos>
  </data_writer>
</profiles>
