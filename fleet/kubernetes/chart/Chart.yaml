apiVersion: v2
name: hosttune
description: Verifies or enforces a hosttune profile on each node
version: 0.3.0
appVersion: 0.3.0
