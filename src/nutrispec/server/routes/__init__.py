"""The routes of the service. They parse, and hand the work to a lane."""
