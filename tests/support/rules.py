"""A model of the rules for changing a profile, which knows nothing of journals, files or digests.

A profile is a dict of its settings, or None if it is invalid. The host is a dict of the values that are not defaults.
"""

BOOT_ARGUMENTS = {"nr_cpus", "audit"}
ON_DISK = BOOT_ARGUMENTS | {"memlock"}
NO_VALUES = {"follow", "typo"}  # refresh: follow, and a sysctl that the kernel lacks


class Model:
    def __init__(self, files):
        self.files, self.host, self.current, self.way_back = files, {}, None, []
        self.once_set, self.aside, self.staged = set(), set(), set()
        self.overruled = self.declined = ()
        self.paused = self.is_staged = False
        self.apply()

    def meant(self):
        return self.current if self.files == self.overruled else self.files

    def write(self, profile, keys, former):
        for key in keys - NO_VALUES:
            if key in profile:
                self.host[key] = profile[key]
            elif key in former:
                self.host.pop(key, None)

    def put_in_force(self, profile):
        former = self.once_set | set(self.current or ())
        self.write(profile, former | set(profile), former)
        if self.current not in (None, profile):
            self.way_back.append(self.current)
        self.current, self.paused, self.once_set, self.aside, self.staged = profile, False, set(), set(), set()
        self.is_staged = False

    def apply(self):
        if self.meant() is None:
            return "refused"
        is_rolled_back = self.files == self.overruled
        self.put_in_force(self.meant())
        if not is_rolled_back:
            self.overruled = self.declined = ()

    def apply_other(self, key, value):
        self.host[key] = value
        if self.current.get(key) == value:
            self.aside = (set(self.current) if self.paused else self.aside) - {key}
            self.paused, self.staged = False, self.staged - {key}
        elif key in self.current and not self.paused:
            self.aside.add(key)

    def rollback(self):
        if not self.way_back and not self.is_staged:
            return "refused"
        target = self.current if self.is_staged else self.way_back.pop()
        way_back = list(self.way_back)
        self.put_in_force(target)
        self.way_back = way_back
        self.overruled = () if self.files == target else self.files

    def revert(self):
        keepers = [profile for profile in (self.current, self.meant()) if profile]
        for key, value in list(self.host.items()):
            wanted = [profile[key] for profile in keepers if key in profile and key in BOOT_ARGUMENTS]
            if not wanted:
                del self.host[key]
            elif value not in wanted:
                self.host[key] = wanted[0]
        self.paused, self.aside, self.staged = True, set(), set()

    def enable(self):
        if (meant := self.meant()) is None:
            return "refused"
        self.write(meant, ON_DISK, self.once_set | set(self.current))
        self.staged = {key for key in ON_DISK & set(self.current) if meant.get(key) != self.current[key]}
        self.once_set, self.declined, self.is_staged = self.once_set | set(meant), meant, meant != self.current

    def refresh(self):
        if self.paused:
            return None
        if "follow" in self.current and self.meant() not in (None, self.current, self.declined):
            return self.apply()
        self.write(self.current, set(self.current) - self.aside - self.staged - BOOT_ARGUMENTS, ())

    def boot(self):
        self.host, self.declined = {key: value for key, value in self.host.items() if key in ON_DISK}, ()
        meant = self.meant()
        if meant is not None and ("typo" not in meant or "typo" in self.current):
            self.once_set |= set(self.files or ())
            return self.apply()
        self.once_set, self.declined = self.once_set | set(meant or ()), meant
        self.put_in_force(self.current)
        return "refused"
