<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Two clusters of two hosts with two cores each. The second is three times as fast. -->
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="old" prefix="old-" suffix="" radical="0-1" core="2" speed="1Gf" bw="10Gbps" lat="2us"/>
    <cluster id="new" prefix="new-" suffix="" radical="0-1" core="2" speed="3Gf" bw="10Gbps" lat="2us"/>
    <link id="between" bandwidth="1Gbps" latency="50us"/>
    <zoneRoute src="old" dst="new" gw_src="old-old_router" gw_dst="new-new_router">
      <link_ctn id="between"/>
    </zoneRoute>
  </zone>
</platform>
