"""From a request to a verdict. Pure, but for reading the policy file."""
