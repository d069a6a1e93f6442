"""From a spec to a labelled Dataset."""
