/*
 * For the test guest only: a driver for QEMU's ne2k_pci that sends nothing, and keeps DCB settings, pause and rings.
 * DCB's netlink interface and its table of DSCPs are the kernel's own. The driver's name picks whose habits it has:
 *
 *   mlx5_core  keeps one entry for a DSCP; PFC bounces the link; PFC and pause turn each other off
 *   bnxt_en    leaves the entries to the kernel, and takes PFC only after ETS
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <net/dcbnl.h>

#define MOST_DESCRIPTORS 8192

static char *as = "mlx5_core";
module_param(as, charp, 0444);
/* While these are set, each change of DCB fails, and each read of PFC. */
static bool refuses, is_silent;
module_param(refuses, bool, 0644);
module_param(is_silent, bool, 0644);

struct lab {
	struct ieee_ets ets;
	struct ieee_pfc pfc;
	struct ethtool_pauseparam pause;
	u32 rx_ring;
	u8 dcbx;
	bool has_ets;
};

static struct lab *lab(struct net_device *dev)
{
	return netdev_priv(dev);
}

static bool is_mlx5(void)
{
	return strcmp(as, "mlx5_core") == 0;
}

static void bounce(struct net_device *dev)
{
	if (!netif_running(dev))
		return;
	netif_carrier_off(dev);
	netif_carrier_on(dev);
}

static int get_ets(struct net_device *dev, struct ieee_ets *ets)
{
	*ets = lab(dev)->ets;
	ets->ets_cap = IEEE_8021QAZ_MAX_TCS;
	return 0;
}

static int set_ets(struct net_device *dev, struct ieee_ets *ets)
{
	int shared = 0, sum = 0;

	for (int tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++) {
		shared += ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS;
		sum += ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS ? ets->tc_tx_bw[tc] : 0;
	}
	if (refuses || (shared && sum != 100))
		return refuses ? -EIO : -EINVAL;
	lab(dev)->ets = *ets;
	lab(dev)->has_ets = true;
	return 0;
}

static int get_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	*pfc = lab(dev)->pfc;
	pfc->pfc_cap = IEEE_8021QAZ_MAX_TCS;
	return is_silent ? -EIO : 0;
}

static int set_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	if (refuses || !(is_mlx5() || lab(dev)->has_ets))
		return refuses ? -EIO : -EINVAL;
	if (is_mlx5() && pfc->pfc_en != lab(dev)->pfc.pfc_en) {
		lab(dev)->pause.rx_pause = lab(dev)->pause.tx_pause = 0;
		bounce(dev);
	}
	lab(dev)->pfc = *pfc;
	return 0;
}

static int set_app(struct net_device *dev, struct dcb_app *app)
{
	struct dcb_app other = *app;

	if (refuses)
		return -EIO;
	for (other.priority = 0; is_mlx5() && other.priority < IEEE_8021QAZ_MAX_TCS; other.priority++)
		dcb_ieee_delapp(dev, &other);
	return dcb_ieee_setapp(dev, app);
}

static u8 get_dcbx(struct net_device *dev)
{
	return lab(dev)->dcbx;
}

static u8 set_dcbx(struct net_device *dev, u8 mode)
{
	lab(dev)->dcbx = mode;
	return 0;
}

static void get_pause(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	pause->rx_pause = lab(dev)->pause.rx_pause;
	pause->tx_pause = lab(dev)->pause.tx_pause;
}

static int set_pause(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	lab(dev)->pause = *pause;
	if (is_mlx5() && (pause->rx_pause || pause->tx_pause))
		lab(dev)->pfc.pfc_en = 0;
	return 0;
}

static void get_rings(struct net_device *dev, struct ethtool_ringparam *rings, struct kernel_ethtool_ringparam *more,
		      struct netlink_ext_ack *ack)
{
	rings->rx_max_pending = MOST_DESCRIPTORS;
	rings->rx_pending = lab(dev)->rx_ring;
}

static int set_rings(struct net_device *dev, struct ethtool_ringparam *rings, struct kernel_ethtool_ringparam *more,
		     struct netlink_ext_ack *ack)
{
	lab(dev)->rx_ring = rings->rx_pending;
	bounce(dev);
	return 0;
}

static int open_link(struct net_device *dev)
{
	netif_carrier_on(dev);
	return 0;
}

static int close_link(struct net_device *dev)
{
	netif_carrier_off(dev);
	return 0;
}

/* Each packet counts as answered, so that the link looks used. */
static netdev_tx_t send_packet(struct sk_buff *packet, struct net_device *dev)
{
	dev->stats.rx_packets++;
	dev_kfree_skb(packet);
	return NETDEV_TX_OK;
}

static const struct net_device_ops net_ops = { .ndo_open = open_link,
					       .ndo_stop = close_link,
					       .ndo_start_xmit = send_packet };
static const struct ethtool_ops tool_ops = {
	.get_pauseparam = get_pause, .set_pauseparam = set_pause, .get_ringparam = get_rings, .set_ringparam = set_rings
};
static const struct dcbnl_rtnl_ops dcb_ops = { .ieee_getets = get_ets,
					       .ieee_setets = set_ets,
					       .ieee_getpfc = get_pfc,
					       .ieee_setpfc = set_pfc,
					       .ieee_setapp = set_app,
					       .getdcbx = get_dcbx,
					       .setdcbx = set_dcbx };

static int probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	struct net_device *dev = devm_alloc_etherdev(&pci->dev, sizeof(struct lab));

	if (!dev)
		return -ENOMEM;
	SET_NETDEV_DEV(dev, &pci->dev);
	eth_hw_addr_set(dev, (u8[]){ 2, 0, 0, 0, 0, PCI_SLOT(pci->devfn) });
	dev->netdev_ops = &net_ops;
	dev->ethtool_ops = &tool_ops;
	dev->dcbnl_ops = &dcb_ops;
	dev->max_mtu = 9216;
	*lab(dev) = (struct lab){ .pause = { .rx_pause = 1, .tx_pause = 1 },
				  .rx_ring = 1024,
				  .dcbx = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE };
	for (int i = 0; is_mlx5() && i < IEEE_8021QAZ_MAX_TCS; i++) {
		lab(dev)->ets.prio_tc[i] = i < 2 ? 1 - i : i;
		lab(dev)->ets.tc_tsa[i] = IEEE_8021QAZ_TSA_VENDOR;
	}
	netif_carrier_off(dev);
	return devm_register_netdev(&pci->dev, dev);
}

static const struct pci_device_id ids[] = { { PCI_DEVICE(0x10ec, 0x8029) }, {} };
static struct pci_driver driver = { .id_table = ids, .probe = probe };

static int __init begin(void)
{
	driver.name = as;
	return pci_register_driver(&driver);
}

static void __exit end(void)
{
	pci_unregister_driver(&driver);
}

module_init(begin);
module_exit(end);
MODULE_DESCRIPTION("A NIC with DCB settings, for tests");
MODULE_LICENSE("unspecified"); /* The kernel's build insists on this line. */
