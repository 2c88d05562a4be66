/* What the settings of ports share. */
#pragma once

#include "host/net/port.h"
#include "host/pci/twins.h"
#include "settings/pci/devices.h"

/* Returns the ports that the entry wins. If its selector matches no port, adds a claim that says so. */
struct ports ports_won(struct expansion *expansion);
void port_label(struct claim *claim, const struct port *port);
/* An expand function that runs the row's check_port on each port that the entry wins, and adds a claim for each. */
void ports_check(struct expansion *expansion);
/* Returns the selectors for the kinds of port that the host has. */
struct strv ports_present(struct host *host);

/* Like port_status(), but reads each port only once for all the checks of a run. */
struct port_status port_status_once(struct expansion *expansion, const struct port *port);
/* Whether the port has had no link in this boot, or is a virtual function that waits for a pod. */
bool port_is_unused(struct host *host, const struct port *port, struct port_status status);
/* Returns the skipped finding for a port for which port_is_unused() is true. */
struct finding port_unused(struct host *host, const struct port *port);
/* Returns the diagnosis for a port that is not active. The subject of the diagnosis is the port's title. */
struct diagnosis port_why_inactive(struct host *host, const struct port *port, struct port_status status);
/* Compares the port's rate with those of its twins. An active port is compared only with active twins. */
struct vote port_vote(struct expansion *expansion, const struct port *port, struct port_status status);

#define CHECK_CABLE "check its cable and its switch"
#define EACH_PORT(function) .expand = ports_check, .check_port = (function)
#define PORT_FILES(name) PCI_DIR "/*/infiniband/*/ports/*/" name, RDMA_CLASS_DIR "/*/ports/*/" name
