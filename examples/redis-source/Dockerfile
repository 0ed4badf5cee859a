# Run `npm install` first: it writes the package-lock.json that this installs from.
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json sample-source.tgz ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts
# COPY keeps a checkout's modes, which under a strict umask shut the image's user out.
RUN chmod a+r package.json

FROM node:24-slim
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# The Deployment demands a user other than root, and the kubelet can check only a number.
USER 1000:1000
# No shell or npm stands in front of node, so SIGTERM reaches it and it hands its sources over.
ENTRYPOINT ["node", "/app/dist/main.js"]
CMD ["controller"]
