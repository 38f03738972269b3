import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { compression } from "vite-plugin-compression2";

export default defineConfig(({ command }) => ({
  // Relative, so that one build serves under any base path.
  base: command === "build" ? "./" : "/dashboard/",
  plugins: [
    react(),
    tailwindcss(),
    compression({ algorithms: ["gzip", "brotliCompress"], exclude: /\.html$/ }),
  ],
  server: {
    host: "127.0.0.1",
    proxy: { "^/(api|health)": process.env.BREVI_URL ?? "http://127.0.0.1:3000" },
  },
}));
