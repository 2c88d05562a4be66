# Installs a profile if it is valid, enforces it at boot, and applies it whenever apply has something to change.
class hosttune (
  String $profile = "include: [gpu-node]\n",
  String $command = '/usr/sbin/hosttune',
  String $root    = '', # a host's tree to work on instead of this host
) {
  $hosttune = $root ? { '' => $command, default => "${command} --root ${root}" }

  file { "${root}/etc/hosttune":
    ensure => directory,
  }
  -> file { "${root}/etc/hosttune/profile.yaml":
    content      => $profile,
    mode         => '0644',
    validate_cmd => "${hosttune} validate %",
  }
  -> exec { "${hosttune} enable":
    provider => shell,
    unless   => "test -L ${root}/etc/systemd/system/multi-user.target.wants/hosttune.service",
  }
  -> exec { "${hosttune} apply":
    provider => shell,
    unless   => "${hosttune} plan --format json | grep -q '^ \"changed\": false'",
  }
}
