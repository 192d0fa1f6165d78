"""What a git push would do: its commits, its diffs, and whether it rewrites history.

A push carries only what the server lacks, and does not say whether it is forced. So `study` reads
its pack and asks the `server` for the rest. `changes` compares two commits, `sections` and `files`
write the preview, and `tier` raises a push that is forced, or may be. `reruns` asks again
if a later try has a new warning.
"""
