"""Keeps one process under a light, mixed load for long, to show that it leaks and loses nothing.

The agents, the approver, the operator and the checks of the five promises are the crash test's.
`traffic` slows them down and adds the rest: streams, tunnels, and slow and vanishing clients.
"""
