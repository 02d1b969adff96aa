/* Every family of layers: FAMILY(x) is lam_x_family, from the folder x. A model without a config
 * gets a layer of the first. There is no guard, since family.c includes this twice. */
FAMILY(som)
FAMILY(network)
FAMILY(custom)
FAMILY(sheet)
