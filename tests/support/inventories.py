"""Reads an inventory without hosttune."""


def as_version_1(packed):
    """The same inventory as hosttune 0.2 would have written it: every property under its whole name."""
    inventory = {name: member for name, member in packed.items() if name != "targets"} | {"version": 1}
    for section in "values", "if_present":
        inventory[section] = properties = {}
        for group, members in packed[section].items():
            for rest, value in members.items():
                if isinstance(value, list):
                    targets = packed["targets"][value[0]]
                    value = dict(zip(targets, value[1:] + value[-1:] * len(targets)))
                if group.startswith("sysctl.") and "*" in group:
                    properties |= {group.replace("*", target) + rest: own for target, own in value.items()}
                else:
                    properties[group + rest] = value
    return inventory
