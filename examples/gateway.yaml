# yaml-language-server: $schema=../docs/gateway.schema.json
# A gateway before two agents of `errand demo`. docs/guides/put-a-gateway-in-front.md says how to try it.
agents:
  calculator:
    url: http://127.0.0.1:9999/agents/calculator
    auth: Bearer ${DEMO_TOKEN}
  logistics:
    url: http://127.0.0.1:9999/agents/logistics
    auth: Bearer ${DEMO_TOKEN}
    timeout: 1h
    approval: { by: dispatchers, timeout: 4h }

callers:
  shop:
    token: ${SHOP_TOKEN}
    rate: { messages: 60, per: 1m }
  dana:
    token: ${DANA_TOKEN}
    scopes: [dispatchers]
    agents: [calculator]
