# The profile: a mapping, or YAML text.
hosttune_profile:
  include: [gpu-node]

hosttune_enable: true    # at boot too
hosttune_stage: false    # only for the next boot; not while refresh: follow is in force
hosttune_prune: false    # also restore what other profiles have set by hand
hosttune_verify: true    # fail on drift that remains

# What the handlers may do about pending items. Each can end running jobs, so by default they only report.
hosttune_allow_reload: false
hosttune_allow_restart: false
hosttune_allow_reboot: false

hosttune_command: hosttune
hosttune_root: ""        # a host's tree to work on instead of the host itself
