# From the root of a clone: docker build -f deploy/Dockerfile -t refunds .
FROM node:22-slim AS package
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm pack --pack-destination /tmp

FROM node:22-slim
ENV NODE_ENV=production HOST=0.0.0.0
WORKDIR /app
COPY --from=package /tmp/errand-*.tgz /tmp/
RUN npm install --ignore-scripts /tmp/errand-*.tgz && rm /tmp/errand-*.tgz
# Put your own agent here, and install what it imports.
COPY examples/refunds.ts agent.ts
# The default store. Mount a volume here, or its tasks go with the container.
RUN install -d -o node -g node .errand
VOLUME /app/.errand
USER 1000
EXPOSE 9999 9998
# Not through npx or a shell, so that SIGTERM reaches the server.
ENTRYPOINT ["node_modules/.bin/errand", "serve", "agent.ts"]
