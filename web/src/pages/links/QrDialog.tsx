import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call, type Schemas, saveFile } from "../../api/client";
import { sentence, useAction } from "../../api/queries";
import { isLocal } from "../../shell/Banners";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, Input, Select } from "../../ui/fields";
import { readable } from "../../ui/format";
import { useSettled } from "../../ui/hooks";
import { Note } from "../../ui/states";

export function QrDialog({ link, onClose }: { link: Schemas["Link"]; onClose: () => void }): ReactNode {
  const names = [link, ...link.aliases];
  const [options, setOptions] = useState({
    color: "#000000",
    background: "#ffffff",
    isClear: false,
    correction: "M",
    size: "1024",
    name: "0",
  });
  const { color, background, isClear, correction, size, name } = useSettled(options);
  const { slug, domain, short_url } = names[Number(name)] ?? link;
  const query = {
    color,
    background: isClear ? "transparent" : background,
    correction: correction as "M",
    size: Number(size),
    slug,
    domain,
  };
  const read = (format: "svg" | "png"): Promise<Blob> =>
    call(
      api.GET("/api/v1/links/{id}/qr", {
        params: { path: { id: link.id }, query: { ...query, format } },
        parseAs: "blob",
      }),
    );
  const picture = useQuery({
    queryKey: ["qr", link.id, query],
    queryFn: async () => `data:image/svg+xml,${encodeURIComponent(await (await read("svg")).text())}`,
    placeholderData: keepPreviousData,
  });
  const save = useAction(async (format: "svg" | "png") => saveFile(await read(format), `${slug}.${format}`));
  const wire = (key: "color" | "background" | "correction" | "size" | "name") => ({
    value: options[key],
    onChange: (event: { target: { value: string } }): void =>
      setOptions({ ...options, [key]: event.target.value }),
  });
  return (
    <Dialog title={`QR code for ${readable(short_url)}`} onClose={onClose}>
      <div className="flex flex-col gap-4">
        {isLocal(domain) && (
          <Note tone="warn">Do not print this yet: it leads to {domain}, which no phone can reach.</Note>
        )}
        <div className="mx-auto grid size-48 place-items-center overflow-hidden rounded-lg border bg-on-fill">
          {picture.data && <img src={picture.data} alt="The QR code" className="size-full" />}
        </div>
        {picture.error && <Note tone="bad">{sentence(picture.error.message)}</Note>}
        <div className="grid grid-cols-2 gap-3">
          {names.length > 1 && (
            <Select label="Short link" className="col-span-2" {...wire("name")}>
              {names.map(({ short_url }, index) => (
                <option key={short_url} value={index}>
                  {readable(short_url)}
                </option>
              ))}
            </Select>
          )}
          <Input label="Colour" type="color" {...wire("color")} />
          <Input label="Background" type="color" disabled={options.isClear} {...wire("background")} />
          <Select label="Size" {...wire("size")}>
            {[512, 1024, 2048, 4096].map((pixels) => (
              <option key={pixels} value={pixels}>
                {pixels} px
              </option>
            ))}
          </Select>
          <Select label="Error correction" {...wire("correction")}>
            <option value="L">Low, 7%</option>
            <option value="M">Medium, 15%</option>
            <option value="Q">High, 25%</option>
            <option value="H">Highest, 30%</option>
          </Select>
          <Checkbox
            label="Transparent background"
            className="col-span-2"
            checked={options.isClear}
            onChange={(event) => setOptions({ ...options, isClear: event.target.checked })}
          />
          <Button icon={<Download />} onClick={() => save.mutate("svg")}>
            SVG
          </Button>
          <Button variant="primary" icon={<Download />} onClick={() => save.mutate("png")}>
            PNG
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
