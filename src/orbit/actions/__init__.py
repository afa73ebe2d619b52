"""What the user can do to a session. The dashboards, the verbs and the waves all call these."""
