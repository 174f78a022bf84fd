// A stand-in for AWS's Price List Query API, with its wire format: a list of JSON texts, a token, and its errors.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import express from "express";

export const LINUX = {
  operatingSystem: "Linux",
  tenancy: "Shared",
  preInstalledSw: "NA",
  capacitystatus: "Used",
  marketoption: "OnDemand",
};

/** `tiers` are prices from the first unit on, each for a thousand. */
export function product(serviceCode: string, productFamily: string, attributes: object, ...tiers: number[]) {
  const dimensions = tiers.map((price, index) => [
    `SKU.JRTCKXETXF.${index}`,
    {
      unit: "Hrs",
      beginRange: String(index * 1000),
      endRange: "Inf",
      appliesTo: [],
      pricePerUnit: { USD: price.toFixed(10) },
    },
  ]);
  const term = {
    priceDimensions: Object.fromEntries(dimensions.reverse()),
    sku: "SKU",
    offerTermCode: "JRTCKXETXF",
    termAttributes: {},
  };
  return {
    product: { productFamily, attributes: { servicecode: serviceCode, ...attributes }, sku: "SKU" },
    serviceCode,
    terms: { OnDemand: { "SKU.JRTCKXETXF": term } },
    version: "20260720000000",
    publicationDate: "2026-07-20T00:00:00Z",
  };
}

export async function servePriceList(products: ReturnType<typeof product>[], pageSize = 100) {
  const state = { calls: 0, refuse: (_call: number): string | undefined => undefined };
  const app = express().post("/", express.json({ type: "*/*" }), ({ body, headers }, response) => {
    const refusal =
      headers["x-amz-target"] === "AWSPriceListService.GetProducts"
        ? state.refuse(state.calls++)
        : "UnknownOperationException";
    response.type("application/x-amz-json-1.1");
    if (refusal) return void response.status(400).send(JSON.stringify({ __type: refusal, Message: "refused" }));
    const found = products.filter(
      ({ serviceCode, product: { productFamily, attributes } }) =>
        serviceCode === body.ServiceCode &&
        body.Filters.every(({ Field, Value }) => ({ productFamily, ...attributes })[Field] === Value),
    );
    const start = Number(body.NextToken ?? 0);
    const end = Number(body.NextToken ?? 0) + pageSize;
    const PriceList = found.slice(start, end).map((each) => JSON.stringify(each));
    response.send(
      JSON.stringify({ FormatVersion: "aws_v1", PriceList, NextToken: end < found.length ? String(end) : undefined }),
    );
  });
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(state, {
    env: { AWS_ENDPOINT_URL: url, AWS_ACCESS_KEY_ID: "MINE", AWS_SECRET_ACCESS_KEY: "s" },
    stop: () => void server.close().closeAllConnections(),
  });
}
