/** In a coordinator's data directory: the host:port of its Admin service, for when that was picked free. */
export const ADMIN_ADDRESS_FILE = "admin-address";

export const MOST_SEGMENTS = 256;
