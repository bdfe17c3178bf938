"""From frames to events, zone visits and alerts."""
