hosttune_argv: "{{ [hosttune_command] + (['--root', hosttune_root] if hosttune_root else []) }}"
hosttune_text: "{{ hosttune_profile if hosttune_profile is string else hosttune_profile | to_nice_yaml(sort_keys=false) }}"
