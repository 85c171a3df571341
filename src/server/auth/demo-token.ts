/** This token is published in the docs, so a server that accepts it serves only this machine. */
export const DEMO_TOKEN = "errand-local-demo-token-0123456789";
