#!/usr/bin/env python3
"""A task node: asks for an object, and prints its pose in the robot's own frame.

    python3 find_the_mug.py [QUERY]

For a pose in base_link, the nodes must run with world_frame:=map, or another fixed frame.
"""

import math
import sys

import rclpy
from rclpy.utilities import remove_ros_args

from icub_recognition.srv import FindObject


def main() -> int:
    rclpy.init()
    query = (remove_ros_args(sys.argv)[1:] or ["mug"])[0]
    node = rclpy.create_node("find_the_mug")
    client = node.create_client(FindObject, "find_object")
    if not client.wait_for_service(timeout_sec=15):
        print("Nothing answers find_object. Are the nodes running?")
        return 1

    call = client.call_async(FindObject.Request(query=query, search=True, frame_id="base_link"))
    rclpy.spin_until_future_complete(node, call, timeout_sec=150)
    if not call.done():
        print("find_object did not answer.")
        return 1
    print(call.result().message)
    for one in call.result().objects:
        verb = "is" if one.in_view else "was last seen"
        if not one.has_pose:
            x, y = one.roi.x_offset + one.roi.width // 2, one.roi.y_offset + one.roi.height // 2
            print(f"{one.label} {verb} at pixel ({x}, {y})")
            continue
        at, turn, size = one.pose.pose.position, one.pose.pose.orientation, one.size
        print(
            f"{one.label} {verb} at ({at.x:.3f}, {at.y:.3f}, {at.z:.3f}) m in {one.pose.header.frame_id}"
        )
        if one.is_upright and one.pose.header.frame_id == "base_link":
            yaw = math.degrees(2 * math.atan2(turn.z, turn.w))
            print(f"  {size.x:.3f} by {size.y:.3f} m, {size.z:.3f} m high, yaw {yaw:.0f} degrees")
    return 0 if call.result().objects else 1


if __name__ == "__main__":
    sys.exit(main())
