"""From a study file to batch jobs, and back to the state of each case."""
