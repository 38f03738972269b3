/** The workspace of links that are made with no account. It has this id on every instance. */
export const ANONYMOUS_WORKSPACE = "wsp_0000000000000002";
