/* What the settings of ports share. */
#pragma once

#include "host/net/port.h"
#include "host/pci/twins.h"
#include "settings/pci/devices.h"

/* The entry's ports, less those that another selector takes. If none matches, a claim says so. */
struct ports ports_won(struct expansion *expansion);
void port_label(struct claim *claim, const struct port *port);
/* One item for each of those, from the row's check_port. */
void ports_check(struct expansion *expansion);
/* The selectors for the kinds of port that the host has. */
struct strv ports_present(struct host *host);

/* port_status(), read once for all the checks of a run. */
struct port_status port_status_once(struct expansion *expansion, const struct port *port);
/* Whether it has had no link in this boot, or is a virtual function that waits for a pod; and that as a finding. */
bool port_is_unused(struct host *host, const struct port *port, struct port_status status);
struct finding port_unused(struct host *host, const struct port *port);
/* Its subject is the port's title. */
struct diagnosis port_why_inactive(struct host *host, const struct port *port, struct port_status status);
/* Among its twins, by rate. An active port is compared only with active ones. */
struct vote port_vote(struct expansion *expansion, const struct port *port, struct port_status status);

#define CHECK_CABLE "check its cable and its switch"
#define EACH_PORT(function) .expand = ports_check, .check_port = (function)
#define PORT_FILES(name) PCI_DIR "/*/infiniband/*/ports/*/" name, RDMA_CLASS_DIR "/*/ports/*/" name
