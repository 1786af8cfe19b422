<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default shared-memory segment is smaller than one 640x480 image, so best-effort
     images get lost. The nodes use this unless FASTRTPS_DEFAULT_PROFILES_FILE names another. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_segment</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <!-- A node that missed another's first announcement waits for the next: 3 s by default. -->
      <builtin><discovery_config>
        <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
      </discovery_config></builtin>
      <userTransports><transport_id>large_segment</transport_id></userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
