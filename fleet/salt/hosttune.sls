# Installs a profile if it is valid, enforces it at boot, and applies it whenever apply has something to change.
/etc/hosttune/profile.yaml:
  file.managed:
    - contents: "include: [gpu-node]"
    - makedirs: true
    - check_cmd: hosttune validate

hosttune enable:
  cmd.run:
    - creates: /etc/systemd/system/multi-user.target.wants/hosttune.service
    - require: [file: /etc/hosttune/profile.yaml]

hosttune apply:
  cmd.run:
    - unless: "hosttune plan --format json | grep -q '^ \"changed\": false'"
    - require: [cmd: hosttune enable]
